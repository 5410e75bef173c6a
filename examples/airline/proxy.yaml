# yaml-language-server: $schema=../../docs/proxy.schema.json
# An airline's support agent. A write rests on the booking that it changes, the flights that it
# books and the means that it pays with. Any other change lets it through.
target: airline

reads:
  get_user_details:
  get_reservation_details:
  search_direct_flight:
  search_onestop_flight:
  list_all_airports: { ignore: true }

writes:
  book_reservation:
    restsOn:
      - read: get_user_details
        match: args.user_id == effect.user_id
        items:
          <<: &means { at: /payment_methods/*, id: [/id] }
          where: effect.payment_methods.exists(p, p.payment_id == item.id)
      # Of a flight that is booked, only other cabins may change, and seats while enough are left.
      - &direct
        read: search_direct_flight
        items:
          at: /*
          id: [/flight_number]
          where: effect.flights.exists(f, f.flight_number == item.flight_number && f.date == args.date)
        except: [/prices, /available_seats]
        while: >
          value.prices[effect.cabin] == pinned.prices[effect.cabin] &&
          (value.available_seats[effect.cabin] >= pinned.available_seats[effect.cabin] ||
           value.available_seats[effect.cabin] >= size(effect.passengers))
      - &onestop
        <<: *direct
        read: search_onestop_flight
        items:
          at: /*/*
          id: [/flight_number, /date]
          where: effect.flights.exists(f, f.flight_number == item.flight_number && f.date == item.date)
  update_reservation_flights:
    restsOn:
      - &booking {
          read: get_reservation_details,
          match: args.reservation_id == effect.reservation_id,
        }
      - &payment {
          read: get_user_details,
          items: { <<: *means, where: item.id == effect.payment_id },
        }
      # This call does not list the passengers, so their number comes from the booking.
      - <<: *direct
        while: &roomForTheBooking >
          value.prices[effect.cabin] == pinned.prices[effect.cabin] &&
          (value.available_seats[effect.cabin] >= pinned.available_seats[effect.cabin] ||
           seen.get_reservation_details.exists(r, r.args.reservation_id == effect.reservation_id &&
             value.available_seats[effect.cabin] >= size(r.value.passengers)))
      - { <<: *onestop, while: *roomForTheBooking }
  update_reservation_baggages: { restsOn: [*booking, *payment] }
  update_reservation_passengers: { restsOn: [*booking] }
  cancel_reservation:
    restsOn:
      - *booking
      # The refund goes to whatever paid for the booking.
      - read: get_user_details
        items:
          <<: *means
          where: >
            seen.get_reservation_details.exists(r, r.args.reservation_id == effect.reservation_id &&
              r.value.payment_history.exists(p, p.payment_id == item.id))
  send_certificate:
    restsOn:
      [
        {
          read: get_user_details,
          match: args.user_id == effect.user_id,
          fields: [/payment_methods],
        },
      ]
