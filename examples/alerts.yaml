# Alert rules over the demo's flights:
#   build/assay --data build/demo --alerts examples/alerts.yaml call run_alert_sweep
alerts:
  - name: late_departures
    description: An airport's flights are more than 10 minutes late on average.
    sql: |
      SELECT origin AS entity_key, round(avg(delay), 1) AS score
      FROM flights
      WHERE date >= '2001-06-24'
      GROUP BY origin
      HAVING count() >= 100
    threshold: 10
    compare: gt
    message: "Flights from {entity} are {score} minutes late on average."

  - name: no_flights
    sql: SELECT count() AS score FROM flights
    expr: score = 0
    cadence: slow
