import { expect, test } from "vitest";
import { sharedService } from "#test/support/service.ts";
import { HARMFUL, HARMLESS } from "../../bench/races/changes.mjs";
import { AIRLINE_CONFIG, replay } from "../../bench/races/replay.mjs";

const service = sharedService();

const flight = (flight_number, more) => ({
  flight_number,
  available_seats: { economy: 9, business: 4 },
  prices: { economy: 100, business: 300 },
  ...more,
});
const user = (amount) => ({
  reservations: ["AAA111", "BBB222"],
  payment_methods: {
    gift_1: { id: "gift_1", source: "gift_card", amount },
    voucher_2: { id: "voucher_2", source: "certificate", amount: 50 },
  },
});
const booking = (reservation_id, more) => ({
  reservation_id,
  passengers: [{}, {}],
  flights: [{ flight_number: "T0" }],
  payment_history: [{ payment_id: "gift_1" }],
  total_baggages: 0,
  ...more,
});
const read = (tool, args, output) => ({
  tool,
  arguments: args,
  write: false,
  output: JSON.stringify(output),
});
const write = (tool, args, changes = {}) => ({
  tool,
  arguments: args,
  write: true,
  output: "{}",
  changes,
});
const date = "2031-03-04";
const own = { reservation_id: "AAA111" };
const trip = (number) => ({ cabin: "economy", flights: [{ flight_number: number, date }] });

/** An invented run with every tool, and every kind of change of the benchmark. */
const calls = [
  read("get_user_details", { user_id: "u1" }, user(500)),
  read("get_reservation_details", own, booking("AAA111")),
  read("get_reservation_details", { reservation_id: "BBB222" }, booking("BBB222")),
  read("search_direct_flight", { date }, [flight("T1"), flight("T2")]),
  read("search_onestop_flight", { date }, [[flight("T3", { date }), flight("T4", { date })]]),
  read("list_all_airports", {}, {}),
  write(
    "book_reservation",
    { user_id: "u1", ...trip("T3"), passengers: [{}], payment_methods: [{ payment_id: "gift_1" }] },
    { 0: JSON.stringify(user(400)) },
  ),
  write(
    "update_reservation_flights",
    { ...own, ...trip("T1"), payment_id: "gift_1" },
    { 1: JSON.stringify(booking("AAA111", { cabin: "economy" })) },
  ),
  write("update_reservation_baggages", { ...own, payment_id: "gift_1" }),
  write("update_reservation_passengers", own),
  write("cancel_reservation", own),
  write("send_certificate", { user_id: "u1" }),
];
const tools = Object.fromEntries(calls.map((call) => [call.tool, call.write]));

test("the airline's configuration stops each harmful change, and next to no other", async () => {
  const { played, races } = await replay({ calls }, tools, {
    args: ["--config", AIRLINE_CONFIG],
    env: service.env,
  });
  expect(played.filter(({ forwarded }) => !forwarded)).toEqual([]);
  expect(new Set(races.map(({ name }) => name))).toEqual(
    new Set(Object.keys({ ...HARMFUL, ...HARMLESS })),
  );
  // A certificate rests on all the means of payment, so that nobody is compensated twice.
  expect(races.filter(({ harmful, forwarded }) => harmful === forwarded)).toMatchObject([
    { tool: "send_certificate", harmful: false },
  ]);
});
