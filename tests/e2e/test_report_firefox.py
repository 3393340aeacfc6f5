"""The main tests of the report again, in Firefox."""
import test_report as laws
import test_report_baseline as baseline
import test_report_findings as findings
import test_report_graph as graph
from firefox import firefox_page


def test_the_report_works_in_firefox(perflaw):
    """They are one test, since Firefox takes longer to start than they do to run."""
    with firefox_page(perflaw) as page:
        findings.test_a_whole_program_opens_on_its_findings(page)
        baseline.test_a_comparison_of_programs_opens_on_the_verdict_and_its_cause(page)
        laws.test_a_law_of_two_features_has_a_true_map(page, "flag")
        laws.test_a_what_if_lives_in_the_link_and_takes_any_number(page)
        laws.test_going_back_finds_the_list_as_it_was_left(page)
        graph.test_a_frame_in_focus_tells_its_name_and_the_zoom_is_kept(page)
