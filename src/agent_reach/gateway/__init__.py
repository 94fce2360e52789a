"""The one way to call a tool: a pipeline, and a connector for each `tool_type`."""
