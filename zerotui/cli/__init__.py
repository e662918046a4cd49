"""The command line is the front for people's shells, scripts and agents. It knows no feature by name."""
