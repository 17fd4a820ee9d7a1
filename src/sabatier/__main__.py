from sabatier.cli.app import main

main()
