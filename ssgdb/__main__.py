from ssgdb.cli import main

main()
