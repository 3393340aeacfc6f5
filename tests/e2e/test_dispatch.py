def test_no_arguments_shows_usage(perflaw):
    assert "Usage: perflaw COMMAND" in perflaw(status=2).stderr


def test_unknown_command_points_to_help(perflaw):
    assert "perflaw --help" in perflaw("frobnicate", status=2).stderr
