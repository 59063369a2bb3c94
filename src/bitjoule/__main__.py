from bitjoule.cli.main import main

main()
