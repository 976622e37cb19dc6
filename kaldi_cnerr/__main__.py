from kaldi_cnerr.cli.main import run

run()
