"""`codeaudit calibrate`."""

from datetime import datetime

import click

from codeaudit.cli.options import scoring_options
from codeaudit.cli.output import progress_bar
from codeaudit.config.schema import Request, Settings
from codeaudit.plumbing.files import replacing


@click.command()
@click.option(
    "--before",
    type=click.DateTime(["%Y-%m", "%Y-%m-%d"]),
    default="2022-06",
    show_default=True,
    metavar="DATE",
    help="No AI wrote the commits before this month or day.",
)
@scoring_options
def calibrate(before: datetime, settings: Settings) -> None:
    """Fit the thresholds for changes to this repository's own history.

    Writes .codeaudit-calibration.json. Commit it, and every scan, hook and Action uses it.

    \b
    Examples:
      codeaudit calibrate
      codeaudit calibrate --before 2024-03
    """
    from codeaudit.config.setup import checkout, own_setup
    from codeaudit.detection.calibration import CALIBRATION_FILE, encode_calibration
    from codeaudit.engine.calibrate import calibrate as fit
    from codeaudit.git.repository import Repository

    repository = Repository()
    if not repository.has_work_tree:
        raise click.UsageError("calibrate writes a file to commit, so it needs a work tree")
    setup = own_setup(checkout(repository), Request(settings), calibrated=False)
    calibration, trial = fit(repository, setup, before.date(), progress_bar)
    with replacing(repository.root / CALIBRATION_FILE) as stream:
        stream.write(encode_calibration(calibration))
    effect = (
        "lower, so more is found" if trial.threshold_change < 0 else "higher, so less is flagged"
    )
    pays = trial.threshold_change < 0 or trial.alarms_after < trial.alarms_before
    advice = "commit it" if pays else "here it mostly costs recall, so you may rather delete it"
    click.echo(
        f"Fitted to {calibration.commits:,} commits from before {calibration.before}.\n"
        f"False alarms on {trial.commits:,} commits held back:\n"
        f"  before  {trial.alarms_before / trial.commits:.1%} ({trial.alarms_before})\n"
        f"  after   {trial.alarms_after / trial.commits:.1%} ({trial.alarms_after})\n"
        f"The threshold is {effect} ({trial.threshold_change:+.2f} in log-odds).\n"
        f"Wrote {CALIBRATION_FILE}: {advice}."
    )
