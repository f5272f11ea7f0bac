import Config

config :lab, Oban, repo: Lab.Repo, queues: [default: 10]

config :lab,
  greeter: Lab.Hello,
  region: :inet.gethostname(),
  hook: Function.capture(Lab, :echo, 1)
