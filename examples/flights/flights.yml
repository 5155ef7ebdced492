# The demo's Cube model. Try it with: assay demo --serve
cubes:
  - name: flights
    sql_table: flights
    description: One row for each US domestic flight from January to June 2001.

    joins:
      - name: airports
        relationship: many_to_one
        sql: "{CUBE}.origin = {airports.code}"

    dimensions:
      # The data has no flight number. No join here repeats a flight, so nothing rests on this key.
      - name: key
        sql: "({CUBE}.date, {CUBE}.origin, {CUBE}.destination)"
        type: string
        primary_key: true
      - name: departed_at
        sql: date
        type: time
      - name: origin
        description: The IATA code of the airport of departure.
        sql: origin
        type: string
      - name: destination
        sql: destination
        type: string
      - name: haul
        type: string
        case:
          when:
            - sql: "{CUBE}.distance < 500"
              label: short
            - sql: "{CUBE}.distance < 1500"
              label: medium
          else:
            label: long

    measures:
      - name: departures
        description: The number of flights.
        sql: "1"
        type: count
      - name: late_flights
        description: Flights with a delay of more than 15 minutes.
        sql: "1"
        type: count
        filters:
          - sql: "{CUBE}.delay > 15"
      - name: on_time_percent
        description: The share of flights with a delay of at most 15 minutes.
        sql: "round(100 - 100 * {late_flights} / NULLIF({departures}, 0), 1)"
        type: number
      - name: mean_delay
        description: In minutes. An early flight counts as negative.
        sql: delay
        type: avg

  - name: airports
    sql_table: airports
    description: The airports that flights leave from.

    dimensions:
      - name: code
        sql: iata
        type: string
        primary_key: true
        public: true
      - name: city
        sql: city
        type: string
      - name: state
        sql: state
        type: string
