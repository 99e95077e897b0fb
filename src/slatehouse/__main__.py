from slatehouse.cli.main import main

main()
