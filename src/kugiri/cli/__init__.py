"""The command line: parse the request, call the library, show the result."""
