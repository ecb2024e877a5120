"""One module for each kind of value. A module that fits `arguments.Kind` is found and used without being listed."""
