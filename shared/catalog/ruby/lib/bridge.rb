# Ruby's end of the conversation with the compiler. `session.ts` has the other end.
module Drover
  OUTBOX = STDOUT
  INBOX = STDIN
  $stdout = STDERR
  %i[STDOUT STDIN].each { |name| Object.send(:remove_const, name) }
  Object.const_set(:STDOUT, STDERR)

  # An error of the compiler's, on its way through Ruby code.
  module Passing
    attr_accessor :fault_number
  end

  # `return` and its kin, which a plain `rescue` lets through.
  class Jump < Exception; end

  class << self
    # Runs one job of the compiler's. A job may start while another waits for an answer.
    def serve
      outer = @loans
      @loans = []
      # The collector cannot see what the frames below a nested job hold.
      GC.disable if outer
      job, *args = receive
      value = Jobs.public_send(job, *args)
      post('done', value, @loans.filter_map { |loan, hash| loan if loan.hash != hash })
    rescue Exception => e
      post('failed', *describe(e))
    ensure
      GC.enable unless outer
      @loans = outer
    end

    def ask(*request)
      post(*request)
      outcome, value, number = receive
      return value if outcome == 'answer'

      kind = { 'fault' => Puppet::ParseError, 'break' => StopIteration }.fetch(outcome, Jump)
      raise @raised[number] || kind.new(value).extend(Passing).tap { |error| error.fault_number = number }
    end

    # Ends the compilation. No `rescue` can turn this into a default value.
    def refuse(what)
      ask('refuse', what, *place_in(caller))
    end

    # Notes what an array or a hash holds now, so that the manifest comes to see a change in place.
    def borrow(value)
      @loans << [value, value.hash] if value.is_a?(Array) || value.is_a?(Hash)
      value
    end

    # The file and the line of the module's code that is running, unless a standard library has called.
    def direct_caller = place_in(caller(2, 1)).compact

    private

    def post(*message)
      OUTBOX.syswrite(Values.write(message, ''.b))
      # The doorbell. The answer may take further jobs, which must not start in the middle of a write.
      Process.clock_getres(Process::CLOCK_REALTIME)
    end

    def receive
      Values.read(INBOX.sysread(INBOX.sysread(4).unpack1('V')))
    end

    def describe(error)
      number = error.is_a?(Passing) ? error.fault_number : ask('number')
      @raised[number] = error
      return [number, error.message, nil, nil] if error.is_a?(Passing)

      return [number, "#{error.message}. Gems are not available", *place_in(error.backtrace)] if error.is_a?(LoadError)

      written = error.is_a?(SyntaxError) && error.message.match(/\A(.+?):(\d+): (.*)/)
      return [number, written[3], written[1], written[2].to_i] if written

      [number, error.message, *place_in(error.backtrace || [])]
    end

    def place_in(backtrace)
      frames = backtrace.filter_map { |frame| frame.match(/\A(.+?):(\d+)(?::in |\z)/) }
      own = frames.find { |frame| !frame[1].start_with?('drover/', '/usr/local/lib/ruby/', '<internal:', 'eval', '(eval)', '-e') }
      own ? [own[1], own[2].to_i] : [nil, nil]
    end
  end
  @raised = {}

  # What the compiler may ask for.
  module Jobs
    def self.start(load_path)
      srand
      ENV.clear
      $LOAD_PATH.concat(load_path)
      nil
    end

    def self.block(number, args)
      Values.kept(number).call(*args)
    end
  end
end
