agent_id: coder
name: 数据分析助手
builtin: coder

# Skipped until pandas and matplotlib are installed. It runs code only under bubblewrap.
optional: true
