from morphlm.cli.main import main

main()
