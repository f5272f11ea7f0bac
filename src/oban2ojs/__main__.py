from oban2ojs.cli import main

main()
