def test_no_arguments_shows_usage(perflaw):
    assert "Usage: perflaw COMMAND" in perflaw(status=2).stderr


def test_unknown_command_points_to_help(perflaw):
    assert "perflaw --help" in perflaw("frobnicate", status=2).stderr


def test_a_short_option_may_have_its_value_attached(perflaw):
    (perflaw.folder / "t.csv").write_text("function,time\n" + "hash,5\nother,9\n" * 20)
    assert [law["function"] for law in perflaw.json("infer", "-fhash", "t.csv")["annotations"]] == ["hash"]
