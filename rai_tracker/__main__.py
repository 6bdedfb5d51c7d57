from rai_tracker.cli.main import run

run()
