# Answers requests, one on each connection to descriptor 3. The argument is that socket's path.
# A request and a reply are JSON. The server ends when its socket is gone, as it is with the run's journal.
Process.setsid
require 'json'
require 'socket'
require_relative 'runtime'
require_relative 'facts'
require_relative 'catalog'
require_relative 'evaluation'

module Drover
  class Server
    # A run that was abandoned leaves its journal. One that does come back opens its catalog again.
    IDLE_SECONDS = 1800

    def initialize(path)
      @path = path
      @inode = File.stat(path).ino
      @listener = UNIXServer.for_fd(3)
      @listener.close_on_exec = true
    end

    def run
      while !@is_over && await_client
        client = @listener.accept
        reply = JSON.generate(Drover.plain(answer(client.read)), allow_nan: true, max_nesting: false)
        File.unlink(@path) if @is_over
        deliver(client, "#{reply}\n")
      end
    end

    private

    def await_client
      IDLE_SECONDS.times do
        return true if IO.select([@listener], nil, nil, 1)
        return false unless File.exist?(@path) && File.stat(@path).ino == @inode
      end
      false
    end

    def deliver(client, reply)
      client.write(reply)
    rescue Errno::EPIPE, Errno::ECONNRESET
      nil
    ensure
      client.close
    end

    def answer(text)
      request = JSON.parse(text.force_encoding('UTF-8'), allow_nan: true, max_nesting: false)
      send("on_#{request.fetch('verb')}", request)
    rescue StandardError, ScriptError, SystemExit, SystemStackError => e
      { error: "#{e.message} (#{e.class} at #{e.backtrace&.first})" }
    end

    # As under Puppet, providers see the facts as they were before the first change.
    def on_facts(request)
      @facts ||= begin
        Runtime.start
        Facts.resolve(request.fetch('facts'), request.fetch('wanted'))
      end
    end

    def on_open(request)
      on_facts(request)
      catalog = Catalog.new(request)
      description = catalog.describe
      @evaluation = Evaluation.new(catalog)
      description
    end

    def on_evaluate(request)
      @evaluation ? @evaluation.run(request.fetch('resource'), request['heard']) : { closed: true }
    end

    def on_close(_request)
      @is_over = true
      { warnings: @evaluation ? @evaluation.finish : [] }
    end
  end
end

Drover::Server.new(ARGV.shift).run
