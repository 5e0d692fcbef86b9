from lowvq.cli import main

main()
