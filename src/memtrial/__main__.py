from memtrial.cli.main import main

raise SystemExit(main())
