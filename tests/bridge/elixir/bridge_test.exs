# What the bridge does without Oban. `otp_app` and `OJS` are given.
ExUnit.start(seed: 1)
Application.put_env(:bridge_test, :otp_app, otp_app)
{:ok, _apps} = Application.ensure_all_started(:inets)
{:ok, _apps} = Application.ensure_all_started(:ssl)
{:ok, _oban} = Oban.start_link([])
:logger.set_application_level(:ssl, :none)

defmodule BridgeTest do
  use ExUnit.Case

  alias Shop.Workers.{Charge, Probe, Tick}

  @conf %{name: Oban, testing: :disabled}
  @row %{
    id: 1,
    args: %{"a" => 1},
    attempt: 1,
    conf: @conf,
    errors: [],
    max_attempts: 8,
    meta: %{},
    priority: 0,
    queue: "payments",
    tags: [],
    worker: "Shop.Workers.Charge"
  }

  defp configure(settings) do
    otp_app = Application.fetch_env!(:bridge_test, :otp_app)
    Application.put_env(otp_app, OJS, Keyword.put_new(settings, :url, "http://127.0.0.1:9"))
  end

  defp diverted?(meta, conf \\ @conf) do
    OJS.Relay.diverted?(hd(OJS.Relay.divert([%{@row | meta: meta}], conf)))
  end

  test "a worker is on Oban until it has a route, and the last route wins" do
    configure(routes: [{Probe, :ojs}, {Probe, :shadow}])
    assert OJS.Routes.for_worker("Shop.Workers.Charge") == :oban
    assert OJS.Routes.for_worker("Shop.Workers.Probe") == :shadow
    assert OJS.Routes.problems() == []
  end

  test "a route without a server is a problem, and is not followed" do
    configure(routes: %{Charge => :ojs}, url: "")
    refute diverted?(%{})
    assert OJS.Routes.problems() == ["Shop.Workers.Charge stays on Oban: OJS_URL is not set"]
  end

  test "settings of the wrong shape are problems, and stop no queue" do
    for routes <- [:ojs, [Charge], [{{1}, :ojs}]] do
      configure(routes: routes, cron: [{Tick, :ojs}])
      refute diverted?(%{})
      assert [_routes, _cron] = OJS.Routes.problems()
    end
  end

  test "an encrypted worker takes no route" do
    for route <- [:dual_write, :shadow, :ojs] do
      configure(routes: [{Shop.Secret, route}])
      assert OJS.Routes.for_worker("Shop.Secret") == :oban
      assert [problem] = OJS.Routes.problems()
      assert problem =~ "encrypted"
    end
  end

  test "routed jobs go to the relay, except in tests, in Pro's hands or once kept" do
    configure(routes: [{Charge, :ojs}])
    assert diverted?(%{})
    refute diverted?(%{}, %{@conf | testing: :manual})
    refute diverted?(%{"workflow_id" => "w"})
    refute diverted?(%{"encrypted" => true})
    refute diverted?(%{"ojs_state" => "kept"})
  end

  test "after a rollback the relay still gets a job that OJS may have" do
    configure(url: "")
    assert diverted?(%{"ojs_state" => "sending"})
    refute diverted?(%{"ojs_state" => "sent"})
  end

  test "the wrapper has the callbacks that its engine has, and gives that engine its own name" do
    assert OJS.Engine.Basic.__info__(:functions) -- [wraps: 0] ==
             Oban.Engines.Basic.__info__(:functions)

    assert OJS.Engine.Basic.init(%{engine: OJS.Engine.Basic}, validate: true) ==
             {:init, [%{engine: Oban.Engines.Basic}, [validate: true]]}
  end

  test "cron changes hands at the given minute, whatever the seconds" do
    configure(cron: [{Tick, {:ojs, ~U[2030-01-01 12:00:40Z]}}])
    owner = &OJS.Routes.cron_owner("Shop.Workers.Tick", &1)
    assert owner.(~U[2030-01-01 11:59:01Z]) == :oban
    assert owner.(~U[2030-01-01 11:59:59Z]) == :ojs
    assert owner.(~U[2030-01-01 12:00:01Z]) == :ojs

    configure(cron: [{Tick, {:oban, ~U[2030-01-01 12:00:00Z]}}])
    assert owner.(~U[2030-01-01 11:59:01Z]) == :ojs
    assert owner.(~U[2030-01-01 12:00:01Z]) == :oban
  end

  test "a job that has failed goes on with its remaining attempts and its next wait" do
    body = OJS.Wire.body(%{@row | attempt: 3})
    assert %{"max_attempts" => 6, "initial_interval" => "PT240S"} = body["options"]["retry"]
    assert OJS.Wire.carried(body)["attempts"] == 2
  end

  test "any row comes back from OJS as it went" do
    fields = [[:args], [:args, :meta], [:meta], [:worker]]

    for _ <- 1..300 do
      unique = %{
        fields: Enum.random(fields),
        keys: Enum.take_random([:a, :b, :c], Enum.random(0..2)),
        period: 60,
        states: [:available]
      }

      map = fn -> Map.new(Enum.take_random(~w(a b c), Enum.random(0..3)), &{&1, [&1]}) end
      {args, meta, attempt, priority} = {map.(), map.(), Enum.random(1..8), Enum.random(0..9)}
      noted = Map.put(meta, "ojs_unique", OJS.Unique.rule(unique))

      body =
        OJS.Wire.body(%{@row | args: args, meta: noted, attempt: attempt, priority: priority})

      fetched =
        Map.merge(body, %{
          "created_at" => "2030-01-01T00:00:00Z",
          "max_attempts" => body["options"]["retry"]["max_attempts"],
          "priority" => body["options"]["priority"]
        })

      assert OJS.Wire.plain?(fetched)
      assert {^args, options} = OJS.Wire.to_oban(fetched)

      assert Map.take(Map.new(options), [:attempt, :max_attempts, :meta, :priority]) ==
               %{attempt: attempt - 1, max_attempts: 8, meta: meta, priority: priority}
    end
  end

  test "keys are sorted in a map of any size, and control characters are escaped" do
    keys = Enum.map(100..199, &"#{&1}")
    expected = "{" <> Enum.map_join(keys, ",", &~s("#{&1}":null)) <> "}"
    assert OJS.Codec.encode(Map.new(keys, &{&1, nil})) == expected
    assert OJS.Codec.encode(["\"\\\n\e/<é", 1.0e5]) == ~S(["\"\\\n\u001B/<é",1.0e5])
  end

  test "ids are UUIDv7" do
    assert OJS.Wire.new_id() =~
             ~r/^[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/
  end

  test "a failure on the last attempt is the same as Oban's discarding it" do
    reply = {:ok, %{"result" => %{"oban2ojs" => %{"shadow" => %{"outcome" => "failed"}}}}}
    verdict = &OJS.Comparison.verdict(%{"outcome" => "discarded", "last_attempt" => &1}, reply)
    assert {:same, _text} = verdict.(true)
    assert {:different, _text} = verdict.(false)
  end

  test "Retry-After may be a date, or nonsense" do
    later = Calendar.strftime(DateTime.add(DateTime.utc_now(), 600), "%a, %d %b %Y %X GMT")
    {:ok, listener} = :gen_tcp.listen(0, [:binary, active: false, ip: {127, 0, 0, 1}])
    {:ok, port} = :inet.port(listener)
    configure(url: "http://127.0.0.1:#{port}")

    spawn_link(fn ->
      for value <- ["x", later] do
        {:ok, socket} = :gen_tcp.accept(listener)
        {:ok, _request} = :gen_tcp.recv(socket, 0)
        headers = "retry-after: #{value}\r\ncontent-length: 2\r\nconnection: close"
        :gen_tcp.send(socket, "HTTP/1.1 429 Busy\r\n#{headers}\r\n\r\n{}")
      end
    end)

    for _ <- 1..2, do: assert(OJS.HTTP.request(:get, "/") == {:ok, 429, %{}})
    assert {:error, why} = OJS.HTTP.request(:get, "/")
    assert why =~ ~r/asked to wait (5|6)\d\d s/
  end

  describe "over TLS" do
    setup do
      key = [key: {:namedCurve, :secp256r1}, digest: :sha256]
      name = {:Extension, {2, 5, 29, 17}, false, [dNSName: ~c"localhost"]}
      chain = %{root: key, intermediates: [], peer: [extensions: [name]] ++ key}
      certificates = :public_key.pkix_test_data(%{server_chain: chain, client_chain: chain})
      options = [:binary, active: false, ip: {127, 0, 0, 1}] ++ certificates.server_config
      {:ok, listener} = :ssl.listen(0, options)
      {:ok, {_address, port}} = :ssl.sockname(listener)
      test = self()
      spawn(fn -> answer(listener, test) end)

      %{port: port, trust: [cacerts: certificates.client_config[:cacerts]]}
    end

    test "a trusted server gets the token", %{port: port, trust: trust} do
      configure(url: "https://localhost:#{port}/", ssl: trust, token: "secret\n")
      assert OJS.HTTP.request(:get, "/manifest") == {:ok, 200, %{}}
      assert_receive {:request, "GET /ojs/manifest " <> request}
      assert request =~ "authorization: Bearer secret\r\n"
    end

    test "a body can be sent", %{port: port, trust: trust} do
      configure(url: "https://localhost:#{port}", ssl: trust)
      assert OJS.HTTP.request(:post, "/v1/jobs", %{"a" => 1}) == {:ok, 200, %{}}
      assert_receive {:request, "POST /ojs/v1/jobs " <> request}
      assert request =~ "content-length: 7\r\n"
    end

    test "an unknown authority gets nothing", %{port: port} do
      configure(url: "https://localhost:#{port}", token: "secret")
      assert {:error, why} = OJS.Server.job("1")
      assert why =~ ~r/unknown_ca|could not be made/
      refute why =~ "secret"
      refute_received {:request, _request}
    end

    test "a certificate for another name gets nothing", %{port: port, trust: trust} do
      configure(url: "https://127.0.0.1:#{port}", ssl: trust)
      assert {:error, why} = OJS.Server.job("1")
      assert why =~ "hostname_check_failed"
      refute_received {:request, _request}
    end
  end

  defp answer(listener, test) do
    with {:ok, socket} <- :ssl.transport_accept(listener) do
      with {:ok, socket} <- :ssl.handshake(socket), {:ok, request} <- :ssl.recv(socket, 0) do
        send(test, {:request, request})
        :ssl.send(socket, "HTTP/1.1 200 OK\r\ncontent-length: 2\r\nconnection: close\r\n\r\n{}")
      end

      answer(listener, test)
    end
  end
end
