# Try it: ASSAY_CUSTOM_TOOLS=examples/custom_tools.yaml build/assay build/demo
tools:
  - name: busiest_routes
    description: The destinations with the most flights from one airport, and their mean delay in minutes.
    parameters:
      origin:
        type: String
        description: An IATA code, such as SFO.
      since:
        type: Date
        description: The first day to count.
        default: 2001-01-01
      top:
        type: UInt16
        default: 5
    sql: |
      SELECT destination, count() AS flights, round(avg(delay), 1) AS mean_delay
      FROM flights
      WHERE origin = {origin:String} AND date >= {since:Date}
      GROUP BY destination
      ORDER BY flights DESC
      LIMIT {top:UInt16}
