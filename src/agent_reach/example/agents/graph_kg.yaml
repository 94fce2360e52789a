agent_id: graph_kg
builtin: graph_kg
optional: true
seed: [data/graph_nodes.csv, data/graph_edges.csv]
undirected: [PARTNERS_WITH]
queries:
  - question: 白鹭优品的供应商是谁
    cypher: "MATCH (s:Supplier)-[:SUPPLIES]->(:Company {name: '白鹭优品'}) RETURN s.name AS supplier"
  - question: What does 北辰智造 develop, and who supplies it?
    cypher: "MATCH (:Company {name: '北辰智造'})-[r:DEVELOPS|SUPPLIES]-(x) RETURN type(r) AS relation, x.name AS name"
  - question: Which supplier serves the most companies?
    cypher: >-
      MATCH (s:Supplier)-[:SUPPLIES]->(c:Company)
      RETURN s.name AS supplier, count(c) AS companies ORDER BY companies DESC LIMIT 1
