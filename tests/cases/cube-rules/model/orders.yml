cubes:
  - name: orders
    sql: SELECT * FROM orders WHERE {SECURITY_CONTEXT.buyers.filter('user_id')}
    joins:
      - { name: users, relationship: many_to_one, sql: "{CUBE}.user_id = {users.id}" }
    dimensions:
      - { name: id, sql: id, type: number, primary_key: true }
      - { name: status, sql: status, type: string }
      - { name: region, sql: region, type: string }
    measures:
      - { name: total, sql: amount, type: sum }
      - { name: spent, sql: cost, type: sum }
      - { name: profit, sql: "{total} - {spent}", type: number }
    access_policy:
      - group: finance
      - group: sales
        member_level: { excludes: [spent] }
        row_level:
          filters:
            - { member: region, operator: equals, values: "{ securityContext.regions }" }
      - groups: [audit]
        conditions: [{ if: "{ securityContext.is_trained and not securityContext.is_suspended }" }]
        member_level: { includes: [spent, status] }
        row_level:
          filters:
            - or:
                - { member: status, operator: equals, values: [test] }
                - { member: id, operator: equals, values: ["{ securityContext.order }"] }

  - name: copy
    extends: orders
    access_policy:
      - group: guests
        row_level: { filters: [{ member: id, operator: gte, values: [3] }] }

views:
  - name: open
    cubes: [{ join_path: orders, includes: [total, spent] }]
  - name: narrow
    cubes: [{ join_path: orders, includes: [total, spent, status] }]
    access_policy:
      - group: "*"
        member_level: { excludes: [spent] }
        row_level: { filters: [{ member: status, operator: equals, values: [paid] }] }
