tool_id: search_documents
tool_type: search
description: 检索公司的政策和文档 / Search the company's policies and documents
routed: false  # questions about documents go to vec_kg; this is for the support agent's loop
seed: documents
