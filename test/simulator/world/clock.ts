/** The clock that the service, its agents and the target share. Unlike true time, it can jump. */
export function createClock(world) {
  const clock = {
    /** How far it is ahead of true time. */
    shiftMs: 0,
    now: () => world.scheduler.now + clock.shiftMs,
    jump(byMs) {
      clock.shiftMs += byMs;
      world.did("clock jumped", { byMs, shiftMs: clock.shiftMs });
      world.count(`fault: clock jumped ${byMs > 0 ? "ahead" : "back"}`);
      world.objects.moveAlarms(-byMs);
    },
  };
  return clock;
}
