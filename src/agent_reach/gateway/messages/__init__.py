"""Messages made from a tool's own templates: mail, webhooks and chat bots."""
