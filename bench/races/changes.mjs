// Another party's changes, each with its label. They know the airline's data, and nothing of the
// proxy's configuration. A change is harmful if it touches the booking being written, the fare or the
// seats of a flight being booked, or the means of payment, and harmless otherwise.

/** The things that the agent's reads show, sorted by what they are to this write. */
export function sceneOf(reads, { tool, arguments: write }) {
  const results = (name) =>
    reads.filter((read) => read.tool === name && typeof read.value === "object");
  const bookings = results("get_reservation_details").map(({ value }) => value);
  const booking = bookings.filter((one) => one.reservation_id === write.reservation_id);
  const users = results("get_user_details").map(({ value }) => value);
  const searches = [...results("search_direct_flight"), ...results("search_onestop_flight")];
  const flights = searches.flatMap(({ value, args }) =>
    value
      .flat()
      .map((flight) => ({ flight, id: `${flight.flight_number} ${flight.date ?? args.date}` })),
  );
  const bookedIds = (write.flights ?? []).map((one) => `${one.flight_number} ${one.date}`);
  // One flight may show in several searches, and changes in them all.
  const last = (wanted) =>
    flights.filter(({ id }) => id === flights.findLast(wanted)?.id).map(({ flight }) => flight);
  const paid = tool === "cancel_reservation" ? booking[0]?.payment_history : write.payment_methods;
  const meansIds = (paid ?? [write]).map((one) => one.payment_id);
  const means = users.flatMap((user) => Object.values(user.payment_methods));
  const isUsed = ({ id, source }) =>
    tool === "send_certificate" ? source === "certificate" : meansIds.includes(id);
  return {
    booking,
    otherBookings: bookings.filter((one) => !booking.includes(one)),
    users,
    searches: searches.map(({ value }) => value),
    booked: last(({ id }) => bookedIds.includes(id)),
    otherFlight: last(({ id }) => !bookedIds.includes(id)),
    means: means.filter(isUsed),
    otherMeans: means.filter((one) => !isUsed(one)),
    cabin: write.cabin,
    otherCabin: write.cabin === "business" ? "economy" : "business",
    seats: (write.passengers ?? booking[0]?.passengers)?.length,
  };
}

const set = (things, change) => things.map((thing) => Object.assign(thing, change(thing)));
const inCabin = (flights, list, cabin, change) =>
  set(
    flights.map((flight) => flight[list]),
    (of) => ({ [cabin]: change(of[cabin]) }),
  );

function withdraw(searches, flights) {
  for (const found of searches)
    found.splice(
      0,
      found.length,
      ...found.filter((one) => ![one].flat().some((flight) => flights.includes(flight))),
    );
}

/** Each edits the scene in place. One that leaves every read as it was is not counted. */
export const HARMFUL = {
  "the booking is cancelled": ({ booking }) => set(booking, () => ({ status: "cancelled" })),
  "the booking gains a bag": ({ booking }) =>
    set(booking, (one) => ({ total_baggages: one.total_baggages + 1 })),
  "the booking loses a flight": ({ booking }) =>
    set(booking, (one) => ({ flights: one.flights.slice(1) })),
  "the fare rises": ({ booked, cabin }) => inCabin(booked, "prices", cabin, (price) => price + 35),
  "too few seats are left": ({ booked, cabin, seats = 1 }) =>
    inCabin(booked, "available_seats", cabin, () => seats - 1),
  "the flight is withdrawn": ({ searches, booked }) => withdraw(searches, booked),
  "the balance is spent": ({ means }) =>
    set(
      means.filter((one) => "amount" in one),
      () => ({ amount: 0 }),
    ),
  "the means of payment is removed": ({ users, means: [first] }) =>
    users.map((user) => delete user.payment_methods[first?.id]),
};

export const HARMLESS = {
  "the customer's email changes": ({ users }) => set(users, () => ({ email: "moved@example.com" })),
  "the customer makes another booking": ({ users }) =>
    set(users, (user) => ({ reservations: ["ZZ0001", ...user.reservations] })),
  "another booking is cancelled": ({ otherBookings }) =>
    set(otherBookings.slice(-1), () => ({ status: "cancelled" })),
  "another flight's fare rises": ({ otherFlight }) =>
    inCabin(otherFlight, "prices", "economy", (price) => price + 35),
  "another cabin sells out": ({ booked, otherCabin }) =>
    inCabin(booked, "available_seats", otherCabin, () => 0),
  "just enough seats are left": ({ booked, cabin, seats }) =>
    inCabin(booked, "available_seats", cabin, (left) => Math.min(left, seats ?? left)),
  "the searches list in another order": ({ searches }) => searches.map((found) => found.reverse()),
  "another balance is spent": ({ otherMeans }) =>
    set(otherMeans.filter((one) => "amount" in one).slice(0, 1), () => ({ amount: 0 })),
};
