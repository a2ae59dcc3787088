from memtrial.cli.main import program

raise SystemExit(program())
