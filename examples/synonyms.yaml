# Try it: ASSAY_SYNONYMS=examples/synonyms.yaml build/assay --data build/demo call find '{"query": "hubs"}'
airport: [hub, airfield]
delay: [minutes behind schedule, punctuality]
