from zerotui.cli.entry import main

main()
