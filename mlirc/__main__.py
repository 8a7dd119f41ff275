from mlirc.cli import main

main()
