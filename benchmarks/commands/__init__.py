"""Times the command line as a user meets it: whole processes, with their imports."""
