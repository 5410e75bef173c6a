/**
 * The name that `serve` gives to workerd's list of one class's alarms, to keep workerd from starting
 * them all at once. The Worker removes the file once it has listed the objects beside it.
 */
export const SET_ASIDE_ALARMS = "alarms-set-aside";
