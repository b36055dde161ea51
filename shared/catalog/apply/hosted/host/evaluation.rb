# Applies one resource at a time with Puppet's own harness. The controller decides the order, and what is refreshed.
module Drover
  class Evaluation
    Outcome = Struct.new(:changes, :faults, :told)

    def initialize(catalog)
      @catalog = catalog
      @transaction = Puppet::Transaction.new(catalog.puppet, nil, Puppet::Graph::SequentialPrioritizer.new)
      @providers = []
      @prefetch_faults = {}
    end

    # `heard` is "real" or "noop" if something that notifies the resource has changed, or would have.
    def run(reference, heard)
      resource = @catalog.find(reference)
      outcome = Outcome.new([], [], [])
      # After the catalog was opened again, what has been purged is no longer generated.
      return report(outcome, []) unless resource
      return { unsuitable: unsuitability(resource) } unless resource.suitable?

      logs = Runtime.logging { evaluate(resource, heard, outcome) }
      report(outcome, logs)
    end

    def finish
      logs = Runtime.logging do
        @providers.each do |provider|
          provider.post_resource_eval
        rescue StandardError => e
          Puppet.err("post_resource_eval failed for #{provider}: #{e.message}")
        end
      end
      Runtime.warnings_in(logs)
    end

    private

    # Puppet also logs each event and failure. What is left is the provider's own word.
    def report(outcome, logs)
      own = logs.reject { |log| outcome.told.any? { |text| log.message.include?(text) || text.include?(log.message) } }
      diffs, notices = own.select { |log| log.level == :notice }.map(&:message).partition { |text| text =~ /\A\n?--- / }
      { changes: outcome.changes, faults: outcome.faults, diffs: diffs, notices: notices,
        warnings: Runtime.warnings_in(own), altered: @catalog.take_altered }
    end

    def unsuitability(resource)
      provider = resource.provider&.class
      candidates = provider ? [provider] : resource.class.providers.map { |name| resource.class.provider(name) }
      lacks = candidates.map { |candidate| candidate.suitable?(false) }.grep(Hash)
      wanted = lacks.flat_map { |lack| [*lack[:exists], *lack[:feature]] }.uniq.first(5)
      cause = provider ? "Provider #{provider.name} is not functional on this host" : "Could not find a suitable provider for #{resource.type}"
      wanted.empty? ? cause : "#{cause}, which lacks: #{wanted.join(', ')}"
    end

    def evaluate(resource, heard, outcome, label = '')
      resource.noop = true if Puppet[:noop]
      return fail_with(@prefetch_faults[resource.provider.class], outcome, label) unless prefetch(resource)

      children = children_of(resource)
      status = @transaction.resource_harness.evaluate(resource)
      status.events.each { |event| note(event, outcome, label) }
      refresh(resource, cause_of_refresh(resource, status, heard), outcome, label)
      return unless outcome.faults.empty?

      children.each do |child|
        next fail_with(unsuitability(child), outcome, "#{child.ref}: ") unless child.suitable?

        evaluate(child, nil, outcome, "#{child.ref}: ")
      end
    rescue StandardError, ScriptError, SystemExit => e
      fail_with(e.message, outcome, label)
    end

    def prefetch(resource)
      provider = resource.provider&.class
      return true unless provider

      @providers |= [provider] if provider.respond_to?(:post_resource_eval)
      logs = Runtime.logging { @transaction.prefetch_if_necessary(resource) }
      return true unless @transaction.prefetch_failed_providers[resource.type][provider.name]

      @prefetch_faults[provider] ||= logs.last&.message || "Prefetch failed for #{resource.type}"
      false
    end

    # What a resource generates only when its turn has come. Those that the catalog has already keep their own turn.
    def children_of(resource)
      return [] unless resource.respond_to?(:eval_generate)

      made = [*resource.eval_generate].reject { |child| @catalog.puppet.resource(child.ref) }
      made.each do |child|
        child.merge_tags_from(resource)
        @catalog.puppet.add_resource(child)
        child.finish
      end
    end

    def note(event, outcome, label)
      return fail_with(event.message, outcome, label) if event.status == 'failure'

      outcome.told << event.message
      # The controller marks what noop holds back.
      message = "#{label}#{event.property}: #{event.message.sub(/ \(noop\)\z/, '')}"
      outcome.changes << { message: message, signal: event.status == 'noop' ? 'noop' : 'real' }
    end

    def fail_with(message, outcome, label)
      outcome.told << message
      outcome.faults << "#{label}#{message}"
    end

    def cause_of_refresh(resource, status, heard)
      return heard if status.failed? || status.events.empty?
      return if status.events.any?(&:invalidate_refreshes)

      resource.self_refresh? && !resource.deleting? ? 'real' : heard
    end

    def refresh(resource, cause, outcome, label)
      return unless cause && resource.respond_to?(:refresh)
      return outcome.changes << { message: "#{label}would be refreshed", signal: 'noop' } if cause == 'noop' || resource.noop?

      resource.refresh
      outcome.changes << { message: "#{label}refreshed", signal: 'real' }
    rescue StandardError => e
      fail_with("Failed to call refresh: #{e.message}", outcome, label)
    end
  end
end
