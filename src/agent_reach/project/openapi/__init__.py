"""An OpenAPI document turned into skills."""
