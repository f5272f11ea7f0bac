import Config

config :ledger, ecto_repos: [Ledger.Repo]

config :ledger, Oban, repo: Ledger.Repo, queues: [books: 1, letters: 1]
