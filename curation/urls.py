from django.urls import path

from curation.api.root import api
from curation.views import accounts, environments, errors, exports, jobs, repositories, runs, tasks

urlpatterns = [
    path("healthz", accounts.health, name="health"),
    path("sign-in/", accounts.sign_in, name="sign-in"),
    path("sign-in/<str:secret>/", accounts.use_link, name="sign-in-link"),
    path("sign-out/", accounts.sign_out, name="sign-out"),
    path("", repositories.index, name="repositories"),
    path("repositories/<int:pk>/", repositories.detail, name="repository"),
    path("repositories/<int:pk>/mine/", repositories.mine, name="mine"),
    path("repositories/<int:pk>/recipe/", repositories.recipe, name="recipe"),
    path("repositories/<int:pk>/commits/<str:sha>/", repositories.commit, name="commit"),
    path("jobs/", jobs.index, name="jobs"),
    path("jobs/<int:pk>/cancel/", jobs.cancel, name="job-cancel"),
    path("jobs/<int:pk>/retry/", jobs.retry, name="job-retry"),
    path("tasks/", tasks.index, name="tasks"),
    path("tasks/<str:task_id>/", tasks.detail, name="task"),
    path("tasks/<str:task_id>/<slug:kind>.patch", tasks.patch, name="patch"),
    path("tasks/<str:task_id>/decide/", tasks.decide, name="decide"),
    path("tasks/<str:task_id>/findings/<int:pk>/", tasks.dismiss, name="finding"),
    path("tasks/<str:task_id>/verify/", tasks.verify, name="verify"),
    path("environments/", environments.index, name="environments"),
    path("environments/free/", environments.free, name="free-disk"),
    path("environments/<int:pk>/", environments.detail, name="environment"),
    path("environments/<int:pk>/lock/", environments.lock, name="environment-lock"),
    path("environments/<int:pk>/log/", environments.log, name="environment-log"),
    path("environments/<int:pk>/evict/", environments.evict, name="environment-evict"),
    path("verifications/<int:pk>/log/", runs.setup_log, name="setup-log"),
    path("verifications/<int:pk>/tests/<str:key>/", runs.more_tests, name="more-tests"),
    path("runs/<int:pk>/", runs.run_log, name="run"),
    path("export/", exports.index, name="export"),
    path("export/download/", exports.download, name="export-download"),
    path("api/v1/", api.urls),
]

handler400 = errors.bad_request
handler403 = errors.forbidden
handler404 = errors.not_found
handler500 = errors.server_error
