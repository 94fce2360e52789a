agent_id: vec_kg
name: 文档问答 / Documents
builtin: vec_kg
optional: true
seed: documents
