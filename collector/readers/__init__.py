"""Readers turn one span or log record into at most one fact. They never look at a service's name."""
