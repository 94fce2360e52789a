# Every limit and time-out is the default. A row adds only the services that it needs.
compliance: {}
