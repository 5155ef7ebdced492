# The first three cubes aggregate inside their SQL, so their rows show which filters reached it.
cubes:
  - name: spend
    sql: >
      SELECT o.customer_id, sum(o.amount) AS total, max(o.created_at) AS last_at,
             max(o.status) AS top_status, max(o.channel) AS top_channel
      FROM orders o
      WHERE {FILTER_PARAMS.spend.ordered_at.filter('o.created_at')}
        AND {FILTER_PARAMS.spend.status.filter("o.status")}
        AND {FILTER_PARAMS.spend.channel.filter('o.channel')}
      GROUP BY o.customer_id
    dimensions:
      - { name: customer_id, sql: customer_id, type: number, primary_key: true }
      - { name: ordered_at, sql: last_at, type: time }
      - { name: status, sql: top_status, type: string }
      - { name: channel, sql: top_channel, type: string }
    measures:
      - { name: total, sql: total, type: sum }
      - { name: count, type: count }

  - name: grouped
    sql: >
      SELECT o.status, o.channel, 100 * count(*) / sum(count(*)) OVER () AS share
      FROM orders o
      WHERE {FILTER_GROUP(
        FILTER_PARAMS.grouped.status.filter("o.status"),
        FILTER_PARAMS.grouped.channel.filter("o.channel")
      )}
      GROUP BY o.status, o.channel
    dimensions:
      - { name: status, sql: status, type: string }
      - { name: channel, sql: channel, type: string }
      - { name: percent, sql: share, type: number }
    measures:
      - { name: share, sql: share, type: sum }

  - name: large
    sql: |
      SELECT count(*) AS n, max(o.created_at) AS last_at, min(o.amount) AS smallest
      FROM orders o
      WHERE {FILTER_PARAMS.large.ordered_at.filter(
        lambda x, y: f"""
          o.created_at >= CAST(substring({x}, 1, 10) AS date) AND
          o.created_at < CAST(substring({y}, 1, 10) AS date)
        """
      )}
        AND {FILTER_PARAMS.large.floor.filter(lambda least: f"o.amount >= CAST({least} AS integer)")}
    dimensions:
      - { name: ordered_at, sql: last_at, type: time }
      - { name: floor, sql: smallest, type: number }
    measures:
      - { name: orders, sql: n, type: sum }

  - name: orders
    sql: SELECT * FROM orders WHERE {FILTER_PARAMS.orders.created_at.filter('created_at')}
    joins:
      - { name: customers, relationship: many_to_one, sql: "{CUBE}.customer_id = {customers.id}" }
    dimensions:
      - { name: id, sql: id, type: number, primary_key: true }
      - { name: created_at, sql: created_at, type: time }
      - { name: wanted, sql: "'web'", type: string }
    measures:
      - { name: revenue, sql: amount, type: sum }
      - name: wanted_revenue
        sql: amount
        type: sum
        filters: [{ sql: "{FILTER_PARAMS.orders.wanted.filter('channel')}" }]
      - { name: revenue_7d, sql: amount, type: sum, rolling_window: { trailing: 7 day } }
      - name: revenue_before
        sql: "{revenue}"
        type: number
        multi_stage: true
        time_shift: [{ time_dimension: created_at, interval: 1 month, type: prior }]

  - name: customers
    sql: SELECT * FROM customers WHERE {FILTER_PARAMS.customers.country.filter('country')}
    dimensions:
      - { name: id, sql: id, type: number, primary_key: true }
      - { name: country, sql: country, type: string }
    measures:
      - { name: credit, sql: credit_limit, type: sum }

views:
  - name: buyers
    cubes:
      - join_path: spend
        includes: [total, { name: status, alias: state }]
