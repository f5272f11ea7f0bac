import Config

config :till, Oban, repo: Till.Repo, queues: [default: 14, mail: 2]
