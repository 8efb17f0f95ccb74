from iadet.cli import main

main()
