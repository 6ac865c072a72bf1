"""The routes of the HTTP API. A route's `name` determines its published OpenAPI operation id."""
