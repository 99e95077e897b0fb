"""Tables that judge releases and traffic."""
