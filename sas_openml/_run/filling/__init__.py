"""Left of the hinge: get each fold its error matrix. Nothing here knows the methods."""
