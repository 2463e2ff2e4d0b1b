"""The calibration methods, a family to a module. `registry` describes them to the user."""
