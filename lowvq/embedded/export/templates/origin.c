{% if origin %}
{% filter comment %}
{% include "NOTICE" %}
{% endfilter %}


{% endif %}
